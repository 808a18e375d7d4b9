import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';

/** A command for the user to run. The page itself changes nothing. */
export function Command({ text }: { text: string }): VNode {
  const code = useRef<HTMLElement>(null);
  const [copied, setCopied] = useState<string>();
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(text);
    } catch {
      // The browser may forbid the clipboard. Selected, the command is one key away from it.
      if (code.current) getSelection()?.selectAllChildren(code.current);
    }
  };
  return (
    <div class="command">
      <code ref={code}>{text}</code>
      <button type="button" onClick={() => void copy()} onBlur={() => setCopied(undefined)}>
        {copied === text ? 'Copied' : 'Copy'}
      </button>
    </div>
  );
}
