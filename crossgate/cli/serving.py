"""The commands that offer a store to browsers, programs and agents."""

from importlib.util import find_spec
from typing import Annotated, Any

from typer import Option

from crossgate import _api
from crossgate._errors import CrossgateError
from crossgate.cli.options import StoreOption, options_of
from crossgate.context import Store
from crossgate.pipeline.batch.settings import AnswerSettings, open_answerer
from crossgate.remote.user_files import UserFiles


@options_of(_api.ask, only="vlm gate prompt skills store")
def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8765,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name that clients call it by.")
    ] = None,
    read_only: Annotated[bool, Option("--read-only", help="Change nothing in the store.")] = False,
    memory: Annotated[int, Option(metavar="MB", min=0, help="For the contexts kept warm.")] = 512,
    **options: Any,
) -> None:
    """Serve pages, a JSON API and MCP. The token is $CROSSGATE_TOKEN, or in the link."""
    from crossgate.agents.warm_store import WarmStore
    from crossgate.serving import server
    from crossgate.serving.desk import Desk
    from crossgate.vlm import batch_file

    store, token = Store(options["store"]), server.given_token()
    if batch_file(options["vlm"]):
        raise CrossgateError("A server needs a VLM that answers at once, and not a file.")
    with UserFiles() as files, server.listen(host, port) as listener:
        gate = options["gate"] and files.read(options["gate"])
        with open_answerer(AnswerSettings.asked(options | {"gate": gate}), store) as answerer:
            desk = Desk(WarmStore(store, memory), answerer, read_only=read_only)
            server.run(desk, listener, token, [host, *(allow_host or ())])


def mcp(store: StoreOption = None) -> None:
    """Offer the stored scenes to an agent as MCP tools, over stdio."""
    if find_spec("mcp") is None:
        raise CrossgateError("This needs the MCP SDK: pip install '.[mcp]'")
    from crossgate.agents.mcp_server import make_server
    from crossgate.agents.warm_store import WarmStore

    make_server(WarmStore(Store(store))).run("stdio")
