"""The parts of scripts/generate-registers: the description, and one writer for each language."""
