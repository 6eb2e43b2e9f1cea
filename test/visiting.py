"""The page's side of the WebSocket, as blocking calls, for tests without a browser."""

import asyncio
import itertools
import json
import time
from urllib.parse import urlsplit

import aiohttp
import cv2
import numpy as np

PATIENCE = 120


class Visitor:
    """Pictures and status messages that come while it waits for something else are kept."""

    def __init__(self, url, tab="tab", headers=None):
        address = urlsplit(url)
        self.pictures, self.status, self.progress, self.replies = [], {}, [], {}
        self._ids = itertools.count(1)
        self._loop = asyncio.new_event_loop()
        self.run = self._loop.run_until_complete

        async def connect():
            self._session = aiohttp.ClientSession()
            socket = f"ws://{address.netloc}/socket?{address.query}&tab={tab}"
            return await self._session.ws_connect(socket, headers=headers)

        try:
            self.socket = self.run(connect())
        except aiohttp.ClientError:
            self.close()
            raise

    def close(self):
        if not self._loop.is_closed():
            self.run(self._session.close())
            self._loop.close()

    def tell(self, ask, **fields):
        fields.setdefault("id", next(self._ids))
        self.run(self.socket.send_json({"ask": ask, **fields}))
        return fields["id"]

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline
            data = self.run(self.socket.receive(PATIENCE)).data
            if isinstance(data, bytes):
                header, jpeg = data.split(b"\n", 1)
                image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
                self.pictures.append({**json.loads(header), "image": image})
            elif "status" in (message := json.loads(data)):
                self.status = message["status"]
            elif "progress" in message:
                self.progress.append(message["progress"])
            else:
                self.replies[message["id"]] = message["reply"]
        return result

    def reply(self, id_):
        return self.until(lambda: self.replies.pop(id_, None))

    def ask(self, ask, **fields):
        return self.reply(self.tell(ask, **fields))

    def next_picture(self):
        count = len(self.pictures)
        self.tell("next", picture=self.pictures[-1]["id"] if count else None)
        return self.until(lambda: self.pictures[count:])[0]

    def freeze(self):
        """The id of the next picture, which is then frozen."""
        picture = self.next_picture()["id"]
        assert self.ask("freeze", picture=picture)["code"] == "SUCCESS"
        return picture

    def closing_code(self):
        while not self.socket.closed:
            self.run(self.socket.receive(PATIENCE))
        return self.socket.close_code
