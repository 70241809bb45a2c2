// Reading what packing.py wrote.

const LEAST_EXPONENT = -20;

// The result gives the columns that lie at a place.
async function unpacked(text) {
  const letters = atob(text);
  const zipped = new Uint8Array(letters.length).map((_, place) => letters.charCodeAt(place));
  const stream = new Blob([zipped]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const size = bytes.length / 4;
  const values = new Int32Array(size);
  for (let at = 0, value = 0; at < size; at++) {
    const step = bytes[at] | (bytes[size + at] << 8) | (bytes[2 * size + at] << 16) | (bytes[3 * size + at] << 24);
    values[at] = value = (value + ((step >>> 1) ^ -(step & 1))) | 0;
  }
  return ([start, length, count]) =>
    Array.from({ length: count }, (_, column) => values.subarray(start + column * length, start + (column + 1) * length));
}

// Whether a condition passes is the engine's word, and is never worked out from the value.
function readingOf(code) {
  const [passes, level] = [Boolean(code & 1), Math.abs(code >> 1)];
  if (level < 2) return { passes, value: level ? 0 : null };
  const [digits, exponent] = [100 + ((level - 2) % 900), Math.floor((level - 2) / 900) + LEAST_EXPONENT - 2];
  return { passes, value: Math.sign(code) * Number(`${digits}e${exponent}`) };
}
