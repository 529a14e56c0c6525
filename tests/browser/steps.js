/* The words in which a test of the page writes its steps. */
'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');

const PAGE = 'page.html';

function vocabulary(browser, env) {
  const names = {
    assert,
    browser,
    env,
    same: assert.deepEqual,
    read: file => fs.readFileSync(file, 'utf8'),
    text: async selector => (await browser.texts(selector)).join('\n'),
    /* Runs the action with a mouse at 1280 pixels, and then afresh with a finger at 390. */
    onBothScreens: async action => {
      await action();
      await names.usePhone();
      await action();
    },
    usePhone: () => browser.open(PAGE, {width: 390, height: 844, touch: true}),
    focused: selector =>
      browser.evaluate(wanted => document.activeElement.matches(wanted), selector),
    tabTo: async selector => {
      for (let presses = 0; !(await names.focused(selector)); presses++) {
        assert(presses < 60, `Tab never reaches ${selector}`);
        await browser.press('Tab');
      }
    },
    /* Whether the middle of the first such element is in the window, with nothing over it. */
    inSight: selector =>
      browser.evaluate(wanted => {
        const found = document.querySelector(wanted),
          {x, y, width, height} = found.getBoundingClientRect();
        return found.contains(document.elementFromPoint(x + width / 2, y + height / 2));
      }, selector),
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
    /* The place on the flame graph at a part of its width, in a row that counts from the root. */
    onFlame: (across, row) =>
      browser.evaluate(
        (x, y) => {
          const height = parseFloat(getComputedStyle($('frames')).getPropertyValue('--frame'));
          return [x, (y * height) / $('frames').clientHeight];
        },
        across,
        row + 0.5,
      ),
    /* The flame graph's current frame, and its figures. */
    frame: async () => (await browser.texts('#flame-reading > *')).join(': '),
    type: async (selector, text) => {
      await browser.click(selector);
      await browser.press('Escape', ...text);
    },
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
  return names;
}

/* Opens the working folder's page in a new tab, runs the script, and throws if either failed. */
async function runSteps(browser, script, env) {
  const names = vocabulary(browser, env);
  await browser.open(PAGE);
  assert.deepEqual(browser.faults, []);
  await new runSteps.constructor(...Object.keys(names), script)(...Object.values(names));
  assert.deepEqual(browser.faults, []);
  await browser.closeTab();
}

module.exports = {runSteps};
