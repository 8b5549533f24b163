import { useLayoutEffect, useState } from "preact/hooks";
import { Icon } from "../icon.tsx";
import { hashOf, type Place, type View } from "../place.ts";
import { useStored } from "../stored.ts";
import { type Go, PageLink } from "./link.tsx";

const TITLES: Readonly<Record<View, string>> = { explore: "Explore", matrix: "Fault matrix", learn: "Lessons" };

export function Header({ name, hasMatrix, place, go }: { name: string; hasMatrix: boolean; place: Place; go: Go }) {
  const views = (Object.keys(TITLES) as View[]).filter((view) => view !== "matrix" || hasMatrix);
  return (
    <header class="top row wrap">
      <span class="brand row">
        <img src="icon.svg" alt="" width="26" height="26" />
        <b>rmc</b>
        <span class="model-name">{name}</span>
      </span>
      <nav aria-label="Views">
        {views.map((view) => (
          <PageLink
            key={view}
            to={{ view, session: place.session, focus: place.focus }}
            go={go}
            isCurrent={view === place.view}
          >
            {TITLES[view]}
          </PageLink>
        ))}
      </nav>
      <span class="tools">
        <CopyLink key={hashOf(place)} />
        <ThemeSwitch />
      </span>
    </header>
  );
}

function CopyLink() {
  const [label, setLabel] = useState("Copy link");
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(location.href);
      setLabel("Copied");
    } catch {
      setLabel("Copy the address bar");
    }
  };
  return (
    <button type="button" class="quiet" aria-live="polite" onClick={copy}>
      <Icon name="link" /> {label}
    </button>
  );
}

function ThemeSwitch() {
  const [theme, setTheme] = useStored("theme");
  const isDark = theme === "" ? matchMedia("(prefers-color-scheme: dark)").matches : theme === "dark";
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme;
  }, [theme]);
  return (
    <button
      type="button"
      class="quiet"
      aria-label="Dark theme"
      aria-pressed={isDark}
      onClick={() => setTheme(() => (isDark ? "light" : "dark"))}
    >
      <Icon name="moon" />
    </button>
  );
}
