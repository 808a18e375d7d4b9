// The page's search: words for the name, and then a label selector, as in `store ring=1,region in (eu,us)`.
import { selects } from '../../platform/kube/selector.js';
import { quoted } from '../../platform/text/phrases.js';
import { parseSelector } from '../arguments.js';
import { selectorWords } from './selector-words.js';

export interface Searchable {
  /** NAMESPACE/NAME */
  name: string;
  labels?: Record<string, string>;
  message: string;
  cells: string[];
}

export interface Search {
  matches: (member: Searchable) => boolean;
  /** How the text was understood. */
  text: string;
}

/** No name has one of these signs, so text that has one is meant as a selector. */
const SELECTOR_SIGN = /[=!(),<>]/;
/** The words at the start that are no key of a selector: no operator follows them. */
const LEADING_WORDS = /^(?:[^\s=!(),<>'"]+\s+(?![\s=,<>(]|!=|(?:not)?in\s*(?:\(|$)))*/;
const WHY = 'why:';

function split(text: string): { words: string; selector: string } {
  const flag = /(?:^|\s)-l(?:\s|$)/.exec(text);
  if (flag) return { words: text.slice(0, flag.index), selector: text.slice(flag.index + flag[0].length) };
  if (!SELECTOR_SIGN.test(text)) return { words: text, selector: '' };
  const words = LEADING_WORDS.exec(text)?.[0] ?? '';
  return { words, selector: text.slice(words.length) };
}

function wordSearch(word: string): Search {
  const lower = word.toLowerCase();
  if (lower.startsWith(WHY)) {
    const part = lower.slice(WHY.length);
    return {
      matches: ({ message, cells }) => [message, ...cells].some((each) => each.toLowerCase().includes(part)),
      text: `${quoted(part)} in the reason or another column`,
    };
  }
  // A word alone is also a selector, for the clusters that have that label.
  return {
    matches: ({ name, labels = {} }) => name.includes(lower) || Object.hasOwn(labels, word),
    text: `${quoted(word)} in the name or as a label's key`,
  };
}

/** Throws the UsageError of `status -l` if the selector is wrong. */
export function parseSearch(text: string): Search {
  const { words, selector: selectorText } = split(text.trim());
  const parts = words.split(/\s+/).filter(Boolean).map(wordSearch);
  // A selector that was copied from a command line may still have its quotes.
  const selector = parseSelector(selectorText.trim().replace(/^(["'])(.*)\1$/s, '$2'));
  if (selector.matchExpressions?.length)
    parts.push({
      matches: ({ labels }) => selects(selector, labels),
      text: `labels that match ${selectorWords(selector)}`,
    });
  return {
    matches: (member) => parts.every(({ matches }) => matches(member)),
    text: parts.length > 0 ? `Clusters with ${parts.map((part) => part.text).join(', and ')}.` : '',
  };
}
