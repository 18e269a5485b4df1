// What every report does: switch its theme, save a chart, and print whole.
"use strict";

const $ = (id) => document.getElementById(id);
const PNG_SCALE = 4;

async function saveChart(figure, suffix) {
  const svg = figure.querySelector("svg");
  let href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
  if (suffix === "png") {
    const image = Object.assign(new Image(), { src: href });
    await image.decode();
    const size = { width: PNG_SCALE * image.width, height: PNG_SCALE * image.height };
    const canvas = Object.assign(document.createElement("canvas"), size);
    canvas.getContext("2d").drawImage(image, 0, 0, size.width, size.height);
    href = canvas.toDataURL();
  }
  Object.assign(document.createElement("a"), { href, download: `${figure.dataset.name}.${suffix}` }).click();
}

for (const button of document.querySelectorAll("[data-save]")) {
  button.onclick = () => saveChart(button.closest("figure"), button.dataset.save);
}
$("theme").onclick = () => {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
};
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((one) => (one.open = true)));
