"""The order of work. Only `prefect_flows` imports Prefect, and only when there is work to do."""
