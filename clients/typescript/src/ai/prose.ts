// Taking the calls that were written as text off the end of a message, whose text may be in several parts.

interface Part {
  type: string;
  text?: string;
  providerMetadata?: unknown;
  providerOptions?: unknown;
}

/** Cuts `markup` off the end of the text. If it is no longer there, the application has edited it, and it stays. */
export function withoutMarkup<P extends Part>(parts: P[], markup: string): P[] {
  const whole = parts.map((part) => (part.type === "text" ? part.text : "")).join("");
  if (!markup || !whole.endsWith(markup)) return parts;
  let toKeep = whole.length - markup.length;
  return parts.flatMap((part) => {
    if (part.type !== "text" || part.text === undefined) return [part];
    const text = part.text.slice(0, toKeep);
    toKeep -= text.length;
    // An empty part may still carry an id or a signature that the provider wants back.
    return text || part.providerMetadata || part.providerOptions ? [{ ...part, text }] : [];
  });
}
