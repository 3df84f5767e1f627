"""Passes connections on, and keeps what it can read of them: relay.py LISTEN TARGET LOG [CERTIFICATE KEY [plain]].

With a certificate it ends TLS, and speaks TLS to the target too unless it is told `plain`.
"""

import asyncio
import ssl
import sys
from pathlib import Path

listen, target, log, *tls = sys.argv[1:]


async def copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    while data := await source.read(1 << 16):
        with Path(log).open("ab") as file:
            file.write(data)
        sink.write(data)
    sink.close()


def context(protocol: ssl._SSLMethod) -> ssl.SSLContext:
    made = ssl.SSLContext(protocol)
    made.check_hostname = False
    made.verify_mode = ssl.CERT_NONE
    made.set_alpn_protocols(["h2"])
    made.load_cert_chain(tls[0], tls[1])
    return made


async def pass_on(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
    host, port = target.split(":")
    onward = context(ssl.PROTOCOL_TLS_CLIENT) if tls and "plain" not in tls else None
    from_server, to_server = await asyncio.open_connection(host, port, ssl=onward)
    await asyncio.gather(copy(from_client, to_server), copy(from_server, to_client), return_exceptions=True)


async def main() -> None:
    Path(log).touch()
    host, port = listen.split(":")
    server = await asyncio.start_server(pass_on, host, port, ssl=context(ssl.PROTOCOL_TLS_SERVER) if tls else None)
    print("listening", flush=True)
    await server.serve_forever()


asyncio.run(main())
