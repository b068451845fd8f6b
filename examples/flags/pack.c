/* A small packer for firmware: run lengths, back references, varints and a checksum. */

typedef unsigned char byte;

enum { WINDOW = 255, SHORTEST = 3, LONGEST = 66, LITERAL = 0, RUN = 1, COPY = 2, DELTA = 3 };

struct stream {
    byte *data;
    int size, at, failed;
};

static void put(struct stream *out, int value)
{
    if (out->at < out->size)
        out->data[out->at++] = (byte)value;
    else
        out->failed = 1;
}

static int get(struct stream *in)
{
    if (in->at < in->size)
        return in->data[in->at++];
    in->failed = 1;
    return 0;
}

static void put_varint(struct stream *out, unsigned value)
{
    for (; value > 127; value >>= 7)
        put(out, value | 128);
    put(out, value);
}

static unsigned get_varint(struct stream *in)
{
    unsigned value = 0;
    for (int shift = 0; shift < 32; shift += 7) {
        int next = get(in);
        value |= (unsigned)(next & 127) << shift;
        if (next < 128)
            break;
    }
    return value;
}

unsigned checksum(const byte *data, int size)
{
    unsigned sum = ~0u;
    for (int i = 0; i < size; i++) {
        sum ^= data[i];
        for (int bit = 0; bit < 8; bit++)
            sum = sum & 1 ? sum >> 1 ^ 0xedb88320u : sum >> 1;
    }
    return ~sum;
}

int pack(const byte *data, int size, struct stream *out)
{
    put_varint(out, size);
    for (int at = 0, length; at < size; at += length) {
        int kind = LITERAL, detail = 0, most = size - at < LONGEST ? size - at : LONGEST;
        length = SHORTEST - 1;
        for (int back = 1; back <= WINDOW && back <= at; back++) {
            int same = 0;
            while (same < most && data[at + same] == data[at + same - back])
                same++;
            if (same > length)
                kind = back == 1 ? RUN : COPY, length = same, detail = back;
        }
        if (at > 0) {
            int step = (byte)(data[at] - data[at - 1]), same = 1;
            while (same < most && (byte)(data[at + same] - data[at + same - 1]) == step)
                same++;
            if (same > length)
                kind = DELTA, length = same, detail = step;
        }
        if (kind == LITERAL)
            length = 1, detail = data[at];
        put(out, kind << 6 | (kind == LITERAL ? 0 : length - SHORTEST));
        if (kind != RUN)
            put(out, detail);
    }
    put_varint(out, checksum(data, size));
    return out->failed ? -1 : out->at;
}

int unpack(struct stream *in, byte *data, int room)
{
    int size = get_varint(in), at = 0;
    if (size < 0 || size > room)
        return -1;
    while (at < size && !in->failed) {
        int head = get(in), length = (head & 63) + SHORTEST, back = 1, step = 0;
        switch (head >> 6) {
        case LITERAL:
            data[at++] = get(in);
            continue;
        case COPY:
            back = get(in);
            break;
        case DELTA:
            step = get(in);
            break;
        }
        if (back == 0 || back > at || length > size - at)
            return -1;
        for (; length > 0; length--, at++)
            data[at] = data[at - back] + step;
    }
    return get_varint(in) == checksum(data, at) && !in->failed ? size : -1;
}
