// Search, zoom and look: what `probe ask` does when it has no LLM.
