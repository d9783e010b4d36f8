// Addresses in their own script, in place of `xn--` and `%E3`. Only for showing and searching.

const [BASE, DIGITS] = [36, "abcdefghijklmnopqrstuvwxyz0123456789"];
// What is invisible, or turns the text round, could pass one address off as another.
const HIDDEN = /[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/u;

/** @param {number} delta @param {number} count @param {boolean} first */
function adaptedBias(delta, count, first) {
  let rest = Math.floor(delta / (first ? 700 : 2));
  rest += Math.floor(rest / count);
  let bias = 0;
  for (; rest > 455; bias += BASE) rest = Math.floor(rest / 35);
  return bias + Math.floor((BASE * rest) / (rest + 38));
}

/**
 * RFC 3492, for which browsers have no function. Throws RangeError if the label is not valid.
 * @param {string} label
 */
function fromPunycode(label) {
  const text = label.slice("xn--".length);
  const hyphen = text.lastIndexOf("-");
  const letters = [...text.slice(0, Math.max(0, hyphen))];
  let [code, place, bias] = [128, 0, 72];
  for (let next = hyphen + 1; next < text.length; ++place) {
    const before = place;
    for (let weight = 1, level = BASE; ; level += BASE) {
      const digit = next < text.length ? DIGITS.indexOf(text[next++]) : -1;
      if (digit < 0) throw new RangeError(label);
      place += digit * weight;
      const threshold = Math.min(26, Math.max(1, level - bias));
      if (digit < threshold) break;
      weight *= BASE - threshold;
    }
    const count = letters.length + 1;
    bias = adaptedBias(place - before, count, before === 0);
    code += Math.floor(place / count);
    place %= count;
    letters.splice(place, 0, String.fromCodePoint(code));
  }
  return letters.join("");
}

/** @param {string} text @param {(text: string) => string} decode */
function decodedIfSafe(text, decode) {
  try {
    const decoded = decode(text);
    return HIDDEN.test(decoded) || !/[^ -~]/.test(decoded) ? text : decoded;
  } catch {
    return text;
  }
}

/** @param {string} address A URL or a host. */
export function readable(address) {
  return address
    .replace(/^(\w+:\/\/)?[^/?#]*/, (origin) =>
      origin.replace(/(?<![\w-])xn--[a-z0-9-]{1,59}(?![\w-])/g,
        (label) => decodedIfSafe(label, fromPunycode)))
    .replace(/%[c-f][0-9a-f](%[89ab][0-9a-f])+/gi,
      (character) => decodedIfSafe(character, decodeURIComponent));
}
