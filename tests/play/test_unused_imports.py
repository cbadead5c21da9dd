"""A bot's start leaves out modules that its stream never uses, and a bot that wants them still gets them."""

from tests.helpers import log_of, play, standings, write_bot

_UNUSED = {"asyncio", "grpc.aio", "ssl"}
_USES_THEM = """
    import grpc
    async def open_and_close():
        await grpc.aio.insecure_channel(os.environ["ELEVATORS_REFEREE"]).close()
    if "asyncio" not in sys.modules:
        import asyncio, grpc.aio
        asyncio.run(open_and_close())
        print("real:", all(type(module) is type(os) for module in (asyncio, grpc.aio)))
"""


def test_a_bot_plays_without_asyncio_unless_it_asks_for_it(tmp_path):
    bots = [
        write_bot(tmp_path, "plain", f"print('loaded:', sorted({_UNUSED} & sys.modules.keys()))"),
        write_bot(tmp_path, "late", _USES_THEM),
        write_bot(tmp_path, "early", "assert sys.modules['grpc.aio'] is aio", top="from grpc import aio"),
        write_bot(tmp_path, "pure", top="os.environ['PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION'] = 'python'"),
    ]
    results = play(tmp_path, bots, "--workers=1", sandbox="process", games=1, limits={"move_ms": 1000})
    assert [bot["forfeits"] for bot in standings(results).values()] == [{}] * 4
    assert {line for line in log_of(results, "plain").splitlines() if "loaded:" in line} == {"loaded: []"}
    assert "real: True" in log_of(results, "late")
