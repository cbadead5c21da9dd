"""A bot as its author would have written it from protocol 1's text: no SDK and no generated code. Never edit it.

It plays its first card at the first queue, and notes all that it read, so that a test can compare that with the game.
"""

import json
import os
import queue
import struct
import zlib
from collections import defaultdict

import grpc


def read_varint(data, at):
    number = shift = 0
    while True:
        number, shift, at = number | (data[at] & 127) << shift, shift + 7, at + 1
        if data[at - 1] < 128:
            return number, at


def parse(data):
    """Each field's values, by its number. Those that this bot does not know do no harm."""
    fields, at = defaultdict(list), 0
    while at < len(data):
        key, at = read_varint(data, at)
        if key & 7 == 0:
            value, at = read_varint(data, at)
        else:
            size, at = read_varint(data, at) if key & 7 == 2 else ({1: 8, 5: 4}[key & 7], at)
            value, at = data[at : at + size], at + size
        fields[key >> 3].append(value)
    return fields


def numbers(field):
    data, found, at = b"".join(field), [], 0
    while at < len(data):
        number, at = read_varint(data, at)
        found.append(number)
    return found


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def write(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def answer(turn):
    card, sizes = turn[7][0][0], turn[9][0]
    relatives = [other for other in turn[8][0] if (other - 1) // 7 == (card - 1) // 7]
    move = write(1, int.from_bytes(turn[1][0], "little")) + write(2, card)
    if card % 7 == 0 and relatives:
        move += write(4, relatives[0])
    if any(sizes):
        move += write(5, next(pile for pile in range(3) if sizes[pile]))
    rows = [[list(row) for row in turn[number] if row] for number in (3, 7, 8, 9, 10, 11, 12, 14, 15)]
    seen = [sum(turn[4]), sum(turn[5]), sum(turn[6]), numbers(turn[13]), *rows]
    return write(1, move + write(6, b"%08x" % zlib.crc32(json.dumps(seen).encode())))


outbox = queue.SimpleQueue()
options = [("grpc.default_authority", "localhost"), ("grpc.enable_http_proxy", 0)]
channel = grpc.insecure_channel(os.environ["ELEVATORS_REFEREE"], options)
inbox = channel.stream_stream("/elevators.v1.Referee/Play")(iter(outbox.get, None))
welcome = parse(parse(next(inbox))[1][0])
print("welcome", welcome[1], welcome[2], numbers(welcome[5]), struct.unpack("<d", parse(welcome[4][0])[1][0]))
outbox.put(write(1, write(1, 1)))
playing = set()
for message in inbox:
    request = parse(parse(message)[2][0])
    turns = [parse(turn) for turn in request[1]]
    assert not (turns and request[2]), "protocol 1 lists ended games in a request of their own"
    playing |= {int.from_bytes(turn[2][0], "little") for turn in turns}
    for ended in map(parse, request[2]):
        playing.remove(ended[1][0])
        print("ended", sum(ended[2]), numbers(ended[3]), numbers(ended[4]))
    outbox.put(write(2, b"".join(map(answer, turns))))
