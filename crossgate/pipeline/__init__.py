"""The plain work of builds and batches. It knows nothing of Prefect or Ray."""
