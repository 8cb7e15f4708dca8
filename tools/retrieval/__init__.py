"""Reading, splitting and ranking text: shared by search, reading, documents and memory."""
