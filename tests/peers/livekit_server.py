"""A stand-in for a LiveKit server, with one agent. LiveKit's own SDK is its client, for the API and the room.

It speaks the first version of the signalling protocol, and aiortc carries the media. It tries none of the
client's addresses, so nothing leaves loopback.
"""

import asyncio
import contextlib
import re

import jwt
from aiohttp import WSMsgType, web
from aiortc import RTCBundlePolicy, RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from aiortc.exceptions import InvalidStateError
from livekit import api
from livekit.protocol import agent_dispatch, models, room, rtc

from steerableplex.server.transports.webrtc_peer import Microphone, listen

KEY, SECRET = "APIkeyforthetests", "a-secret-that-is-long-enough-for-hs256"
FRAME_BYTES = 1920
"""20 ms at 48 kHz, which is the rate of all audio here."""

_TRACK = models.TrackInfo(sid="TR_agent", type=models.AUDIO, source=models.MICROPHONE, mime_type="audio/opus")
_CALLS = {
    "RoomService/CreateRoom": (room.CreateRoomRequest, models.Room, "room_create"),
    "RoomService/DeleteRoom": (room.DeleteRoomRequest, room.DeleteRoomResponse, "room_create"),
    "AgentDispatchService/CreateDispatch": (
        agent_dispatch.CreateAgentDispatchRequest,
        agent_dispatch.AgentDispatch,
        "room_admin",
    ),
}


def _connection():
    return RTCPeerConnection(RTCConfiguration([], bundlePolicy=RTCBundlePolicy.MAX_BUNDLE))


def _without_candidates(description):
    sdp = re.sub(r"a=(candidate:|end-of-candidates).*\n", "", description.sdp)
    return RTCSessionDescription(sdp, description.type)


class Session:
    """The caller's stay in a room, as the agent sees it."""

    def __init__(self, websocket):
        self._websocket = websocket
        self.publisher, self._subscriber, self.microphone = _connection(), _connection(), Microphone()
        self._channel = self._subscriber.createDataChannel("_reliable")
        self.heard, self.packets, self.published = asyncio.Queue(), asyncio.Queue(), []
        self.left = asyncio.Event()
        self._tasks = []
        self.publisher.on("track", lambda track: self.start(self._listen(track)))
        self.publisher.on("datachannel", lambda channel: channel.on("message", self._on_packet))

    def start(self, work):
        self._tasks.append(asyncio.create_task(work))

    async def agent_joins(self):
        await self._update(models.ParticipantInfo.ACTIVE)
        self._subscriber.addTransceiver(self.microphone, "sendonly")
        await self._subscriber.setLocalDescription()
        sdp = re.sub(
            r"msid:\S+ \S+", "msid:PA_agent|TR_agent TR_agent", self._subscriber.localDescription.sdp
        )
        await self.signal(offer={"type": "offer", "sdp": sdp})

    async def agent_leaves(self, reason):
        await self._update(models.ParticipantInfo.DISCONNECTED, disconnect_reason=reason)

    async def agent_sends(self, topic, payload):
        while self._channel.readyState != "open":  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        packet = models.DataPacket(participant_identity="agent", user={"topic": topic, "payload": payload})
        self._channel.send(packet.SerializeToString())

    async def signal(self, **message):
        with contextlib.suppress(ConnectionResetError):  # A caller may leave before it is answered.
            await self._websocket.send_bytes(rtc.SignalResponse(**message).SerializeToString())

    async def take(self, request):
        match request.WhichOneof("message"):
            case "offer":
                await self.publisher.setRemoteDescription(_without_candidates(request.offer))
                await self.publisher.setLocalDescription()
                sdp = self.publisher.localDescription.sdp
                await self.signal(answer={"type": "answer", "sdp": sdp, "id": request.offer.id})
            case "answer":
                await self._subscriber.setRemoteDescription(_without_candidates(request.answer))
            case "add_track":
                self.published.append(request.add_track)
                track = {"sid": "TR_caller", "type": models.AUDIO, "source": request.add_track.source}
                await self.signal(track_published={"cid": request.add_track.cid, "track": track})
            case "ping_req":
                await self.signal(pong_resp={"last_ping_timestamp": request.ping_req.timestamp})
            case "leave":
                self.left.set()

    async def close(self):
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(self.publisher.close(), self._subscriber.close())

    async def _update(self, state, **fields):
        agent = {"sid": "PA_agent", "identity": "agent", "kind": "AGENT", "tracks": [_TRACK], "state": state}
        await self.signal(update={"participants": [agent | fields]})

    async def _listen(self, track):
        async for pcm in listen(track):
            self.heard.put_nowait(pcm)

    def _on_packet(self, data):
        self.packets.put_nowait(models.DataPacket.FromString(data))


class LiveKitServer:
    def __init__(self, converse, agent_name):
        """`converse(session)` is the agent. Without a name, it joins every room."""
        self._converse, self._agent_name = converse, agent_name
        self.url, self.rooms, self.requests, self.session = "", set(), [], None

    async def answer(self, request):
        asked, answer, grant = _CALLS[request.match_info["call"]]
        if not getattr(self._grants(request), grant):
            raise web.HTTPForbidden
        self.requests.append(asked := asked.FromString(await request.read()))
        match asked:
            case room.CreateRoomRequest():
                self.rooms.add(asked.name)
            case room.DeleteRoomRequest() if asked.room in self.rooms:
                self.rooms.remove(asked.room)
            case room.DeleteRoomRequest():
                return web.json_response({"code": "not_found", "msg": "no such room"}, status=404)
            case _ if asked.agent_name == self._agent_name:
                self.session.start(self._run_agent(self.session))
        return web.Response(body=answer().SerializeToString())

    async def join(self, request):
        if not (grants := self._grants(request)).room_join:
            raise web.HTTPForbidden
        await (websocket := web.WebSocketResponse()).prepare(request)
        self.session = session = Session(websocket)
        caller = {"sid": "PA_caller", "identity": "caller", "permission": {"can_publish": True}}
        welcome = {"room": {"sid": "RM_1", "name": grants.room}, "participant": caller}
        await session.signal(join={**welcome, "ping_interval": 5, "ping_timeout": 60, "fast_publish": True})
        if not self._agent_name:
            session.start(self._run_agent(session))
        try:
            async for message in websocket:
                if message.type == WSMsgType.BINARY:
                    # A caller's leaving closes the media, and may overtake its last offer.
                    with contextlib.suppress(InvalidStateError):
                        await session.take(rtc.SignalRequest.FromString(message.data))
        finally:
            await session.close()
        return websocket

    async def validate(self, request):
        self._grants(request)
        return web.Response(text="success")

    async def _run_agent(self, session):
        await session.agent_joins()
        await self._converse(session)

    def _grants(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            return api.TokenVerifier(KEY, SECRET).verify(token).video
        except jwt.InvalidTokenError:
            raise web.HTTPUnauthorized(text=f"invalid token: {token}") from None


def token_for(room_name, secret=SECRET):
    grants = api.VideoGrants(room_join=True, room=room_name)
    return api.AccessToken(KEY, secret).with_identity("caller").with_grants(grants).to_jwt()


@contextlib.asynccontextmanager
async def livekit_server(converse, agent_name=""):
    server, app = LiveKitServer(converse, agent_name), web.Application()
    app.add_routes([web.post("/twirp/livekit.{call:.+}", server.answer), web.get("/rtc", server.join)])
    app.add_routes([web.get("/rtc/validate", server.validate)])
    await (runner := web.AppRunner(app, shutdown_timeout=1)).setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        server.url = f"ws://127.0.0.1:{runner.addresses[0][1]}"
        yield server
    finally:
        await runner.cleanup()
