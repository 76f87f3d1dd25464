// Sorting, filtering and paging. Without it the report still shows everything.
"use strict";

const FIRST_ROWS = 25;
const MORE_ROWS = 200;
const FEW_PICTURES = 600;
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const folded = (text) => text.normalize("NFKC").toLowerCase();
const grouped = (number) => number.toLocaleString("en");
const inWordOrder = new Intl.Collator(undefined, { numeric: true }).compare;

class DefectList {
  constructor(table, form) {
    this.body = table.tBodies[0];
    this.headings = all("thead th", table);
    this.fields = form.elements;
    this.ranked = [...this.body.rows].map((row) => this.describe(row));
    this.sorted = this.ranked;
    this.headings.forEach((heading) => heading.addEventListener("click", () => this.sortBy(heading)));
    form.addEventListener("input", () => this.filter());
    form.addEventListener("reset", () => setTimeout(() => this.filter()));
    form.addEventListener("submit", (event) => event.preventDefault());
    byId("more").addEventListener("click", () => this.showMore());
    addEventListener("beforeprint", () => this.draw(Infinity));
    addEventListener("afterprint", () => this.draw(this.limit));
    this.draw((this.limit = FIRST_ROWS));
  }

  describe(row) {
    const card = byId(row.querySelector("a").getAttribute("href").slice(1));
    const photo = folded(row.querySelector(".name").textContent);
    return { row, card, photo, kind: row.dataset.kind, grades: row.dataset.grade.split(" "), wanted: true };
  }

  sortBy(heading) {
    const column = heading.cellIndex;
    const now = heading.getAttribute("aria-sort");
    const descending = now ? now === "ascending" : column > 0 && heading.matches(".n");
    this.headings.forEach((each) => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const keys = this.ranked.map((defect) => {
      const { dataset, textContent } = defect.row.cells[column];
      return { defect, tier: Number(dataset.tier ?? 0), value: Number(dataset.value), text: textContent };
    });
    const compare = (a, b) => (Number.isNaN(a.value) ? inWordOrder(a.text, b.text) : a.value - b.value);
    keys.sort((a, b) => a.tier - b.tier || (descending ? compare(b, a) : compare(a, b)));
    this.sorted = keys.map((key) => key.defect);
    this.draw(this.limit);
  }

  filter() {
    const { photo, kind, grade } = this.fields;
    const name = folded(photo.value.trim());
    for (const defect of this.ranked) {
      defect.wanted =
        defect.photo.includes(name) &&
        (!kind.value || defect.kind === kind.value) &&
        (!grade.value || defect.grades.includes(grade.value));
      defect.card.hidden = !defect.wanted;
    }
    const narrowed = Boolean(kind.value || grade.value);
    for (const section of all(".photo")) filterPhoto(section, name, narrowed);
    this.draw((this.limit = FIRST_ROWS));
  }

  showMore() {
    const firstNew = this.limit;
    this.draw((this.limit += MORE_ROWS));
    this.body.rows[firstNew].querySelector("a").focus({ preventScroll: true });
  }

  draw(limit) {
    const wanted = this.sorted.filter((defect) => defect.wanted);
    const rows = document.createDocumentFragment();
    this.body.replaceChildren();
    for (const defect of wanted.slice(0, limit)) rows.append(defect.row);
    this.body.append(rows);
    const left = wanted.length - this.body.rows.length;
    byId("more").hidden = !left;
    byId("more").textContent = `Show ${Math.min(left, MORE_ROWS)} more`;
    const { photo, kind, grade } = this.fields;
    const chosen = [kind, grade].filter((each) => each.value).map((each) => each.selectedOptions[0].text);
    const filters = [photo.value.trim() && `"${photo.value.trim()}"`, ...chosen].filter(Boolean).join(", ");
    const count = `${grouped(wanted.length)} of ${grouped(this.ranked.length)} defects`;
    byId("showing").textContent =
      (filters ? `${count} match ${filters}. The photos below are filtered too.` : `${count}.`) +
      (left ? ` The first ${grouped(this.body.rows.length)} are listed.` : "");
  }
}

function filterPhoto(section, name, narrowed) {
  const named = folded(section.querySelector("h3").textContent).includes(name);
  section.hidden = !named || (narrowed && !section.querySelector("article:not([hidden])"));
  for (const pin of all(".overlay a", section)) pin.hidden = byId(pin.getAttribute("href").slice(1)).hidden;
  const rest = section.querySelector("details");
  if (!rest) return;
  const count = all("article:not([hidden])", rest).length;
  rest.hidden = !count;
  rest.firstElementChild.textContent = `${count} more defect${count === 1 ? "" : "s"}`;
}

// A link to a defect unfolds its card, even if a filter has hidden it.
function reveal(hash) {
  const card = byId(hash.slice(1));
  if (!card?.matches("article")) return;
  if (card.hidden) byId("filters").reset();
  for (let each = card; each; each = each.parentElement) each.hidden = false;
  card.closest("details")?.setAttribute("open", "");
  light(card);
}

function light(card) {
  document.querySelector(".lit")?.classList.remove("lit");
  card.closest(".photo").querySelector(`.overlay a[href="#${card.id}"]`).classList.add("lit");
}

// Not every browser fetches lazy pictures for a print, and none waits for those that `beforeprint` asks for.
function loadPictures() {
  const waiting = all("img").filter((picture) => !picture.complete && !picture.closest("[hidden]"));
  const arrival = (picture) => (done) => Object.assign(picture, { onload: done, onerror: done, loading: "eager" });
  return Promise.all(waiting.map((picture) => new Promise(arrival(picture))));
}

async function printWhole() {
  Object.assign(byId("print"), { disabled: true, textContent: "Loading…" });
  await loadPictures();
  Object.assign(byId("print"), { disabled: false, textContent: "Print" });
  print();
}

function unfoldForPrint() {
  const shut = all("details:not([open])");
  for (const each of shut) each.open = true;
  addEventListener("afterprint", () => shut.forEach((each) => (each.open = false)), { once: true });
}

document.documentElement.classList.add("js");
addEventListener("error", (event) => event.target instanceof Image && (byId("no-pictures").hidden = false), true);
addEventListener("beforeprint", unfoldForPrint);
addEventListener("keydown", (event) => {
  if (event.key !== "p" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  byId("print").click();
});
addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
addEventListener("pointerover", (event) => {
  const card = event.target.closest?.("article");
  if (card) light(card);
});
addEventListener("DOMContentLoaded", () => {
  if (byId("list")) new DefectList(byId("list"), byId("filters"));
  document.documentElement.classList.add("ready");
  if (document.images.length <= FEW_PICTURES) loadPictures();
  byId("print").addEventListener("click", printWhole);
  byId("overlays").addEventListener("change", (event) => {
    for (const each of all(".photo .switch input")) each.checked = event.target.checked;
  });
});
