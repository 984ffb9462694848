"""The infiller and the retriever."""
