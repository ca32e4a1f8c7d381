// A terminal's window as HTML, cell by cell.
const PALETTE = ["#1d2027", "#f07178", "#98c379", "#e5c07b", "#6cb2f7", "#c792ea", "#5fc9d3", "#d7dae0"];
const [PAPER, INK] = ["#16181d", "#d7dae0"];

export function pictureOf(screen: any): string {
  const { active } = screen.buffer;
  const rows = Array.from({ length: screen.rows }, (_, y) => {
    const line = active.getLine(active.baseY + y);
    const cells = Array.from({ length: screen.cols }, (_, x) => line.getCell(x)).filter((cell) => cell.getWidth());
    return cells.map((cell) => {
      const colour = cell.isFgPalette() ? PALETTE[cell.getFgColor() % 8] : INK;
      const style = [
        `width:${cell.getWidth() * 9}px`,
        cell.isInverse() ? `background:${colour};color:${PAPER}` : `color:${colour}`,
        cell.isBold() && "font-weight:bold",
        cell.isDim() && "opacity:.55",
        cell.isItalic() && "font-style:italic",
        cell.isUnderline() && "text-decoration:underline",
        cell.isStrikethrough() && "text-decoration:line-through",
      ];
      const text = (cell.getChars() || " ").replaceAll("&", "&amp;").replaceAll("<", "&lt;");
      return `<span style="display:inline-block;${style.filter(Boolean).join(";")}">${text}</span>`;
    });
  });
  const frame = `display:inline-block;margin:0;padding:14px 18px;background:${PAPER};font:15px/18px 'DejaVu Sans Mono',monospace`;
  return `<pre style="${frame}">${rows.map((cells) => `<div style="height:18px">${cells.join("")}</div>`).join("")}</pre>`;
}
