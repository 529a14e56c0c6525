/* What both pages use to make elements and to take input. Text goes into an element as text nodes,
 * never as markup. */

const $ = id => document.getElementById(id);

/* element('td.dim', {title: 'why'}, 'text', child). Absent attributes and children are left out. */
function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes))
    if (value != null) made.setAttribute(name, value);
  return fill(made, children);
}

function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) if (child != null) parent.append(child);
  return parent;
}

function link(text, action) {
  return Object.assign(element('button.link', {type: 'button'}, text), {onclick: action});
}

/* How a run ended, and how and when it was counted, as html_set_title gives them. */
function factElements({facts, method, simulated}) {
  const [source, ...windows] = method.trim().split('\n');
  return [
    element('span', {}, facts),
    element(simulated ? 'span.badge' : 'span', {}, source),
    windows.map(line => element('span.badge', {}, line)),
  ];
}

/* Scrolls to a part of the page that is no control, so that Tab goes on from there. */
function focusOn(part) {
  part.tabIndex = -1;
  part.focus({preventScroll: true});
  part.scrollIntoView({block: 'nearest'});
}

function table(headings, rows) {
  return element(
    'table',
    {},
    element(
      'thead',
      {},
      element(
        'tr',
        {},
        headings.map(text => element('th', {scope: 'col'}, text)),
      ),
    ),
    element(
      'tbody',
      {},
      rows.map(cells => element('tr', {}, cells)),
    ),
  );
}

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const isDark = () => document.documentElement.classList.contains('dark');
const themeColour = name =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/* The page is light or dark as the system is, until its button is pressed. */
function followTheme(repaint) {
  const system = matchMedia('(prefers-color-scheme: dark)'),
    {classList} = document.documentElement;
  const setDark = dark => {
    classList.toggle('dark', dark);
    repaint();
  };
  system.onchange = () => setDark(system.matches);
  $('theme').onclick = () => setDark(!isDark());
  classList.toggle('dark', system.matches);
}

/* How many pixels a pointer may miss its aim by. */
const reachOf = event => (event.pointerType === 'touch' ? 14 : 4);

/* `actions` has a function for each key's name. Keys with Ctrl, Alt or Meta are the browser's. */
function bindKeys(target, actions) {
  target.addEventListener('keydown', event => {
    if (event.target !== target || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

/* A function that runs the action before the next repaint, once however often it is called. */
function oncePerRepaint(action) {
  let request;
  return () => {
    cancelAnimationFrame(request);
    request = requestAnimationFrame(action);
  };
}

function showTip(event, ...children) {
  const tip = fill($('tip'), children);
  tip.hidden = false;
  tip.style.left = '0';
  tip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${clamp(event.clientY + 16, 0, innerHeight - tip.offsetHeight - 8)}px`;
}

function hideTip() {
  $('tip').hidden = true;
}

/* Clears a canvas and gives a context that draws sharply, in CSS pixels. One that is not on the
 * page takes its size from `shown`. */
function blankCanvas(canvas, shown = canvas) {
  canvas.width = Math.round(shown.clientWidth * devicePixelRatio);
  canvas.height = Math.round(shown.clientHeight * devicePixelRatio);
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = '10.5px system-ui, sans-serif';
  context.textBaseline = 'middle';
  return context;
}
