import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { currentAddress, replace } from '../address.js';

interface Props {
  label: string;
  placeholder: string;
  invalid?: boolean;
}

/** Edits the address's `q`. The key `/` leads here. */
export function SearchBox({ label, placeholder, invalid }: Props): VNode {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    const focus = (event: KeyboardEvent): void => {
      if (event.key !== '/' || event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener('keydown', focus);
    return () => removeEventListener('keydown', focus);
  }, []);
  return (
    <input
      ref={input}
      id="search"
      type="search"
      aria-label={label}
      aria-invalid={invalid}
      aria-keyshortcuts="/"
      placeholder={placeholder}
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      maxLength={1000}
      value={currentAddress().q ?? ''}
      onInput={({ currentTarget }) => replace({ ...currentAddress(), q: currentTarget.value, page: undefined })}
    />
  );
}
