"""All that imports Prefect or Ray. `launch` decides, without them, whether they are needed."""
