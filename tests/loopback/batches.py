"""The Message Batches API. Each item goes to the server's policy, as a single request would."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aiohttp import web

from tests.loopback.exchange import Drop, Failure

PATH = "/v1/messages/batches"


@dataclass
class Batch:
    id: str
    results: list
    created: datetime = field(default_factory=lambda: datetime.now(UTC))
    polls: int = 0


class Batches:
    """A batch is billed when it is made, and ends at its second poll unless `is_held`.

    `faults` meet the next creations in turn: a Failure makes no batch, and a Drop makes one but
    loses the answer. `poll_faults` are Failures for the next polls.
    """

    def __init__(self, server):
        self._server = server
        self.made = []
        self.is_held = False
        self.faults = []
        self.poll_faults = []

    @property
    def sizes(self):
        return [len(batch.results) for batch in self.made]

    def routes(self):
        return [
            web.post(PATH, self._create),
            web.get(PATH, self._list),
            web.get(PATH + "/{id}", self._retrieve),
            web.get(PATH + "/{id}/results", self._results),
        ]

    async def _create(self, http):
        fault = self.faults.pop(0) if self.faults else None
        if not self._server.has_key(http.headers):
            fault = Failure(401, "invalid x-api-key")
        items = (await http.json())["requests"]
        if len({item["custom_id"] for item in items}) < len(items):
            fault = Failure(400, "requests: each custom_id must be unique")
        if isinstance(fault, Failure):
            return self._server.failure(fault)
        results = [
            {
                "custom_id": item["custom_id"],
                "result": await self._server.batch_result(item["params"], http.headers),
            }
            for item in items
        ]
        self.made.append(batch := Batch(f"msgbatch_{len(self.made) + 1}", results))
        if isinstance(fault, Drop):
            http.transport.close()
        return web.json_response(self._described(batch))

    async def _list(self, http):
        data = [self._described(batch) for batch in reversed(self.made)]
        return web.json_response({"data": data, "has_more": False})

    async def _retrieve(self, http):
        if self.poll_faults:
            return self._server.failure(self.poll_faults.pop(0))
        batch = self._find(http)
        batch.polls += 1
        return web.json_response(self._described(batch))

    async def _results(self, http):
        if not self._has_ended(batch := self._find(http)):
            raise web.HTTPNotFound
        # The API promises no order.
        lines = (json.dumps(line) + "\n" for line in reversed(batch.results))
        return web.Response(body="".join(lines).encode(), content_type="application/binary")

    def _find(self, http):
        return next(batch for batch in self.made if batch.id == http.match_info["id"])

    def _has_ended(self, batch):
        return batch.polls > 1 and not self.is_held

    def _described(self, batch):
        counts = dict.fromkeys(["processing", "succeeded", "errored", "canceled", "expired"], 0)
        for line in batch.results:
            counts[line["result"]["type"] if self._has_ended(batch) else "processing"] += 1
        return {
            "id": batch.id,
            "type": "message_batch",
            "processing_status": "ended" if self._has_ended(batch) else "in_progress",
            "created_at": batch.created.isoformat(),
            "request_counts": counts,
        }
