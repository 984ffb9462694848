"""Prompting a model behind an OpenAI-compatible server."""

import os
import re
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from mixexpl.errors import SettingsError
from models.errors import ModelError
from models.explain.prompts import EXAMPLE_END, Reply, Request
from models.explain.settings import TOP_P, Prompting

try:
    import openai
except ImportError as error:
    raise ModelError(
        "--endpoint needs the package openai. Install mixexpl with its extra: "
        "pip install '.[endpoint]'"
    ) from error

TIMEOUT_SECONDS = 300
_SHOWN_CHARACTERS = 300
#: The options that a model may refuse, and what follows from doing without each.
_WITHOUT = {
    "max_tokens": "max_completion_tokens is sent instead, which counts its hidden reasoning too",
    "temperature": "no candidate is greedy",
    "top_p": "it samples in its own way",
    "seed": "another run gives other samples",
    "stop": "replies are cut here instead",
}
_REFUSAL = re.compile(r"unsupported|(?:not|n't) support|deprecated|unknown|unrecognized", re.I)


def ask_endpoint(
    requests: Mapping[Request, str],
    done: Mapping[str, Any],
    prompting: Prompting,
    keep: Callable[[Request, Reply], None],
    tell: Callable[[str], None],
) -> None:
    """Send the requests that aren't done; each maps to its row's place, for messages.

    After a failure none is started, and those under way are awaited and kept.
    """
    key = os.environ.get(prompting.key_variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SettingsError(f"{prompting.key_variable} holds characters that no key has.")
    waiting = [request for request in reversed(list(requests)) if request.key not in done]
    stop, lock = threading.Event(), threading.Lock()

    def take() -> Request | None:
        with lock:
            return waiting.pop() if waiting and not stop.is_set() else None

    refused: set[str] = set()

    def ask(client: openai.OpenAI, request: Request) -> Reply:
        while True:  # Each turn has one option fewer that could be refused.
            with lock:
                options = _options(request, prompting, refused)
            try:
                return _reply(client, request, options, chat=prompting.chat is not False)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                name = _refused_option(error, options)
                if name is None or (name == "max_tokens" and prompting.chat is False):
                    raise
            with lock:
                if name not in refused:
                    refused.add(name)
                    tell(f"{prompting.prompter} refuses {name}, so {_WITHOUT[name]}.")

    def work(client: openai.OpenAI) -> None:
        while request := take():
            try:
                keep(request, ask(client, request))
            except Exception as error:
                stop.set()
                if not isinstance(error, openai.OpenAIError | ValueError):
                    raise
                # The cause is dropped, as a server may quote the key in it.
                raise ModelError(_failure(error, requests[request], prompting, key)) from None

    with (
        openai.OpenAI(
            base_url=prompting.endpoint,
            api_key=key or "none",  # The client insists on one, and a local server wants none.
            max_retries=prompting.retries,
            timeout=openai.Timeout(TIMEOUT_SECONDS, connect=10),
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        ) as client,
        ThreadPoolExecutor(prompting.concurrency) as threads,
    ):
        try:
            for worker in [threads.submit(work, client) for _ in range(prompting.concurrency)]:
                worker.result()
        finally:
            stop.set()


def _options(request: Request, prompting: Prompting, refused: set[str]) -> dict[str, Any]:
    limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
    options: dict[str, Any] = {"model": prompting.prompter, limit: prompting.max_tokens}
    if request.seed is None:
        options |= {"temperature": 0}
    else:
        options |= {"temperature": 1, "top_p": TOP_P, "seed": request.seed}
    if request.examples and prompting.chat is False:
        options |= {"stop": [EXAMPLE_END]}
    return {name: value for name, value in options.items() if name not in refused}


def _refused_option(error: openai.APIStatusError, sent: Mapping[str, Any]) -> str | None:
    """OpenAI names it in `param`. A proxy may pass on the message alone."""
    reason = str(error.body)
    named = [error.param] if error.param else re.findall(r"\w+", reason)
    found = [name for name in named if name in _WITHOUT and name in sent]
    return found[0] if found and _REFUSAL.search(reason) else None


def _reply(client: Any, request: Request, options: dict[str, Any], *, chat: bool) -> Reply:
    if chat:
        reply = client.chat.completions.create(messages=request.messages(), **options)
    else:
        reply = client.completions.create(prompt=request.plain(), **options)
    try:
        choice = reply.choices[0]
        text = (choice.message.content if chat else choice.text) or ""
        candidate = request.candidate(text, chat=chat)
    except (AttributeError, LookupError, TypeError):
        raise ValueError("it holds no completion") from None
    # Where a made-up example follows it, the candidate itself is whole.
    is_followed = candidate != request.candidate(text, chat=True)
    return Reply(candidate, choice.finish_reason == "length" and not is_followed)


def _failure(error: Exception, where: str, prompting: Prompting, key: str) -> str:
    tries = f"after {prompting.retries} retries"
    if isinstance(error, openai.APIConnectionError):
        cause = f"gave no answer {tries} ({error.__cause__ or error})"
        advice = "Check the address, and that the server runs."
    elif isinstance(error, openai.APIStatusError):
        status = error.status_code
        cause = f"answered {status} ({error.body or 'no reason given'})"
        if status in (401, 403):
            state = "holds a key for this server" if key else "is set"
            advice = f"Check that the environment variable {prompting.key_variable} {state}."
        elif status == 429 or status >= 500:
            advice = f"That was {tries}. Try later, or with a lower --concurrency."
        elif status == 404 or status < 400:
            advice = "Check --prompter, and the address, which often ends in /v1."
        else:
            advice = f"The request was for {where}."
    else:
        cause = f"sent an answer that isn't in OpenAI's format ({error})"
        advice = "Check the address, which often ends in /v1."
    cause = " ".join((cause.replace(key, "[key]") if key else cause).split())
    shown = cause if len(cause) <= _SHOWN_CHARACTERS else f"{cause[:_SHOWN_CHARACTERS]}…)"
    return f"{prompting.endpoint} {shown}. {advice}\nFinished requests are kept for the next run."
