"""What a run will do: its options, its plan and its manifest."""
