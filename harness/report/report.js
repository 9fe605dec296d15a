const filters = document.getElementById("filters");
const findings = [...document.querySelectorAll(".finding")];

function applyFilters() {
  const { text, ...choices } = Object.fromEntries(new FormData(filters));
  for (const finding of findings) {
    const has = ([name, value]) => !value || finding.dataset[name]?.split(",").includes(value);
    const mentions = finding.textContent.toLowerCase().includes(text.trim().toLowerCase());
    finding.hidden = !(mentions && Object.entries(choices).every(has));
  }
  const shown = findings.filter((finding) => !finding.hidden);
  filters.elements.count.value = `${shown.length} of ${findings.length}`;
}

// A link leads to its finding even if that is folded or filtered out.
function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (!target) return;
  if (!target.checkVisibility()) {
    filters.reset();
    applyFilters();
  }
  if (target.matches("details")) target.open = true;
  target.scrollIntoView();
}

// A page that is served over plain HTTP has no navigator.clipboard.
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const area = document.body.appendChild(document.createElement("textarea"));
    Object.assign(area, { value: text, style: "position: fixed; top: 0" }).select();
    const isCopied = document.execCommand("copy");
    area.remove();
    return isCopied;
  }
}

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    button.dataset.result = (await copy(button.dataset.copy)) ? "copied" : "not allowed";
    setTimeout(() => delete button.dataset.result, 2000);
  });
}

if (filters) {
  filters.hidden = false;
  filters.addEventListener("input", applyFilters);
  filters.addEventListener("submit", (event) => event.preventDefault());
  applyFilters();
}
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", () => reveal(link.hash));
}
reveal(location.hash);
