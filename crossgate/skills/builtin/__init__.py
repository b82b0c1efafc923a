"""The skills that ship. Each `Skill` in a file of this folder is found, and none is listed."""
