import type { ComponentChildren } from "preact";
import { hashOf, type Place } from "../place.ts";

export type Go = (place: Place) => void;

interface LinkProps {
  readonly to: Place;
  readonly go: Go;
  readonly class?: string;
  readonly isCurrent?: boolean;
  readonly children: ComponentChildren;
}

/** A link within the page. A plain click goes there without reading the address. */
export function PageLink({ to, go, isCurrent, children, class: className }: LinkProps) {
  const onClick = (event: MouseEvent): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(to);
  };
  return (
    <a href={hashOf(to)} class={className} aria-current={isCurrent ? "page" : undefined} onClick={onClick}>
      {children}
    </a>
  );
}
