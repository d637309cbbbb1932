"""The workbench's edits: each takes a draft of a scene and changes it. None of them knows about pages."""
