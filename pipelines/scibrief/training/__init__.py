"""The DeepSpeed loop, its checkpoints, and the tasks that plug models into it."""
