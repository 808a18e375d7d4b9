/** A text as it is, in JSON, and inside base64 at each of the three offsets. */
export function formsOf(text) {
  const encoded = [0, 1, 2].map((skip) => {
    const bytes = Buffer.from(text).subarray(skip);
    return bytes.subarray(0, bytes.length - (bytes.length % 3)).toString('base64');
  });
  return [text, JSON.stringify(text).slice(1, -1), ...encoded];
}
