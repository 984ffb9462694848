"""From a bare question to an explanation: prompt, filter, refine."""
