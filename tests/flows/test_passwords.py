"""Who may call a Prefect server, and which server is told a password."""

import httpx
import pytest

from crossgate.flows.runtime import prefect_session


def settings():
    from prefect.settings import get_current_settings

    return get_current_settings()


def test_the_temporary_server_refuses_other_programs_and_web_pages():
    with prefect_session(), httpx.Client(trust_env=False, timeout=120) as client:
        runs = f"{settings().api.url}/flow_runs/filter"
        assert client.post(runs, json={}).status_code == 401
        asking = {"Origin": "https://example.org", "Access-Control-Request-Method": "POST"}
        assert "access-control-allow-origin" not in client.options(runs, headers=asking).headers
        password = tuple(settings().api.auth_string.get_secret_value().split(":"))
        assert client.post(runs, json={}, auth=password).is_success


@pytest.mark.parametrize("is_its_own", [True, False])
def test_a_password_goes_only_to_the_server_beside_which_it_is_set(
    prefect_server, monkeypatch, is_its_own
):
    with prefect_session(prefect_server):
        from prefect.settings import temporary_settings
    monkeypatch.setenv("PREFECT_API_URL", prefect_server if is_its_own else "http://127.0.0.1:9")
    with temporary_settings({"api.auth_string": "me:secret"}), prefect_session(prefect_server):
        password = settings().api.auth_string
    assert bool(password and password.get_secret_value()) == is_its_own
