/* node drive.js PAGE < STEPS: opens the page, runs the steps, and fails if the page misbehaved. */
'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');
const {Chromium} = require('./chromium');

const EXIT_NO_SANDBOX = 77;

async function main() {
  const browser = new Chromium(process.cwd());
  const names = {
    assert,
    browser,
    same: assert.deepEqual,
    read: file => fs.readFileSync(file, 'utf8'),
    text: async selector => (await browser.texts(selector)).join('\n'),
    /* Runs the action with a mouse at 1280 pixels, and then afresh with a finger at 390. */
    onBothScreens: async action => {
      await action();
      await names.usePhone();
      await action();
    },
    usePhone: () => browser.open(process.argv[2], {width: 390, height: 844, touch: true}),
    tabTo: async selector => {
      const arrived = () =>
        browser.evaluate(wanted => document.activeElement.matches(wanted), selector);
      for (let presses = 0; !(await arrived()); presses++) {
        assert(presses < 60, `Tab never reaches ${selector}`);
        await browser.press('Tab');
      }
    },
    search: async query => {
      await browser.press('/', 'Escape');
      await browser.send('Input.insertText', {text: query});
      await browser.settle();
    },
    /* The text of each row of a table, with " | " between its cells. */
    rows: selector =>
      browser.evaluate(
        wanted =>
          [...document.querySelectorAll(`${wanted} tr`)].map(row =>
            [...row.cells].map(cell => cell.textContent).join(' | '),
          ),
        selector,
      ),
    /* The place on the timeline of a moment, as a part of the time in sight, in one of `lanes`. */
    onTimeline: (time, lane, lanes) =>
      browser.evaluate(
        (across, down) => {
          const {clientWidth, clientHeight} = $('lanes');
          return [
            (AXIS_MARGIN + across * (clientWidth - 2 * AXIS_MARGIN)) / clientWidth,
            (LANES_MARGIN + down * (clientHeight - 2 * LANES_MARGIN - AXIS_HEIGHT)) / clientHeight,
          ];
        },
        time,
        (lane + 0.5) / lanes,
      ),
    labels: () => browser.texts('#rows .code'),
    selected: async () => (await browser.texts('#rows [aria-selected="true"] .code'))[0],
    /* The grid's figures under a heading, the total last. */
    column: async heading => {
      const place = (await browser.texts('#headings > *')).indexOf(heading) + 1;
      assert(place > 0, `there is no column ${heading}`);
      return browser.texts(`:is(#rows .row, #total) > :nth-child(${place})`);
    },
    sortBy: async heading =>
      browser.click(
        `#headings > :nth-child(${(await browser.texts('#headings > *')).indexOf(heading) + 1})`,
      ),
    /* Picks from a list with the arrow keys. Typing its name would work only within a second. */
    choose: async (selector, option) => {
      const steps = await browser.evaluate(
        (wanted, text) => {
          const list = document.querySelector(wanted);
          const index = [...list.options].findIndex(found => found.text === text);
          if (index < 0) throw new Error(`${wanted} has no option "${text}"`);
          list.focus();
          return index - list.selectedIndex;
        },
        selector,
        option,
      );
      await browser.press(...Array(Math.abs(steps)).fill(steps < 0 ? 'ArrowUp' : 'ArrowDown'));
    },
    /* The colour at a place on a canvas, given as parts of its width and height. */
    pixel: (selector, across, down) =>
      browser.evaluate(
        (wanted, x, y) => {
          const canvas = document.querySelector(wanted);
          return [
            ...canvas.getContext('2d').getImageData(x * canvas.width, y * canvas.height, 1, 1).data,
          ];
        },
        selector,
        across,
        down,
      ),
  };
  try {
    await browser.open(process.argv[2]);
    assert.deepEqual(browser.faults, []);
    await new main.constructor(...Object.keys(names), fs.readFileSync(0, 'utf8'))(
      ...Object.values(names),
    );
    assert.deepEqual(browser.faults, []);
  } finally {
    await browser.close();
  }
}

/* Node also exits when all that is left is a promise that nothing will settle. */
process.exitCode = 1;
main().then(
  () => {
    process.exitCode = 0;
  },
  error => {
    console.error(error.stack);
    if (/Chromium exited.*sandbox/is.test(error.message)) process.exitCode = EXIT_NO_SANDBOX;
  },
);
