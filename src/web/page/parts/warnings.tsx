/** Why a verdict may say less than it seems to. */
export function Warnings({ warnings = [] }: { warnings?: readonly string[] }) {
  if (warnings.length === 0) return null;
  return (
    <div class="warnings warn" role="note" aria-label="Warnings">
      {warnings.map((warning) => (
        <p key={warning}>
          <b>Warning:</b> {warning}
        </p>
      ))}
    </div>
  );
}
