/* Drives headless Chromium through the DevTools protocol on a pair of pipes, so no port opens. */
'use strict';
const {spawn} = require('node:child_process');
const {once} = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const {pathToFileURL} = require('node:url');

const FLAGS = [
  '--headless',
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-sync',
  '--disable-background-networking',
  '--disable-component-update',
  '--host-resolver-rules=MAP * ~NOTFOUND',
  '--disable-dev-shm-usage',
  /* These would let a slow machine's page be throttled, or its keys be dropped. */
  '--disable-hang-monitor',
  '--disable-renderer-backgrounding',
  '--disable-backgrounding-occluded-windows',
  '--disable-features=PaintHolding',
  '--allow-pre-commit-input',
  '--remote-debugging-pipe',
];
const KEY_CODES = {
  Tab: 9,
  Enter: 13,
  Escape: 27,
  PageUp: 33,
  PageDown: 34,
  End: 35,
  Home: 36,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
};
const SHIFT = 8;

class Chromium {
  /* `folder` takes the profile. Chromium won't start as root with its sandbox. */
  constructor(folder) {
    const profile = fs.mkdtempSync(path.join(folder, 'chromium-'));
    const flags = [
      ...FLAGS,
      `--user-data-dir=${profile}`,
      ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
    ];
    this.child = spawn('chromium', flags, {
      stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
      env: {...process.env, HOME: profile},
    });
    this.complaints = '';
    this.child.stderr.on('data', text => {
      this.complaints += text;
    });
    this.child.stdio[3].on('error', () => {}); /* it has exited, which `send` reports */
    this.child.stdio[4].on('error', () => {});
    this.exited = once(this.child, 'exit');
    this.replies = new Map();
    this.lastId = 0;
    this.loads = new Set(); /* the navigations that have finished, by loader */
    this.opened = new Set(); /* the files that a test asked for, as URLs */
    this.faults = []; /* exceptions, dialogs, console errors and requests: there should be none */
    let unread = '';
    this.child.stdio[4].setEncoding('utf8').on('data', text => {
      const messages = (unread + text).split('\0');
      unread = messages.pop();
      for (const message of messages) this.receive(JSON.parse(message));
    });
  }

  receive({id, method, params, result, error}) {
    if (id)
      this.replies.get(id)[error ? 'reject' : 'resolve'](error ? new Error(error.message) : result);
    if (method === 'Page.lifecycleEvent' && params.name === 'load') {
      this.loads.add(params.loaderId);
      this.onLoad?.();
    }
    if (method === 'Runtime.exceptionThrown')
      this.faults.push(params.exceptionDetails.exception.description);
    if (method === 'Log.entryAdded' && params.entry.level === 'error')
      this.faults.push(params.entry.text);
    if (method === 'Network.requestWillBeSent' && !this.opened.has(params.request.url))
      this.faults.push(`requested ${params.request.url}`);
    if (method === 'Page.javascriptDialogOpening') {
      this.faults.push(`dialog: ${params.message}`);
      this.send('Page.handleJavaScriptDialog', {accept: false});
    }
  }

  send(method, params = {}) {
    const id = ++this.lastId;
    this.child.stdio[3].write(
      `${JSON.stringify({id, method, params, sessionId: this.sessionId})}\0`,
    );
    return Promise.race([
      new Promise((resolve, reject) => this.replies.set(id, {resolve, reject})),
      this.exited.then(() => {
        throw new Error(`Chromium exited: ${this.complaints}`);
      }),
    ]);
  }

  /* With `touch`, it is a phone: `click` and `drag` use a finger. */
  async open(file, {width = 1280, height = 720, scheme = 'light', touch = false} = {}) {
    if (!this.sessionId) {
      const {targetId} = await this.send('Target.createTarget', {url: 'about:blank'});
      this.targetId = targetId;
      this.sessionId = (
        await this.send('Target.attachToTarget', {targetId, flatten: true})
      ).sessionId;
      for (const domain of ['Page', 'Runtime', 'Log', 'Network'])
        await this.send(`${domain}.enable`);
      await this.send('Page.setLifecycleEventsEnabled', {enabled: true});
    }
    await this.send('Emulation.setDeviceMetricsOverride', {
      width,
      height,
      deviceScaleFactor: 1,
      mobile: touch,
    });
    await this.send('Emulation.setTouchEmulationEnabled', {enabled: touch});
    this.touch = touch;
    await this.send('Emulation.setEmulatedMedia', {
      features: [{name: 'prefers-color-scheme', value: scheme}],
    });
    const url = pathToFileURL(file).href;
    this.opened.add(url);
    /* The blank page's own load may be reported at any time, so only this one's will do. */
    const {loaderId} = await this.send('Page.navigate', {url});
    while (!this.loads.has(loaderId))
      await new Promise(resolve => {
        this.onLoad = resolve;
      });
    await this.settle();
  }

  /* Presses the browser's Back button. */
  async back() {
    const {currentIndex, entries} = await this.send('Page.getNavigationHistory');
    const {id, url} = entries[currentIndex - 1];
    await this.send('Page.navigateToHistoryEntry', {entryId: id});
    /* A call fails if the document goes away under it. */
    const state = () => this.evaluate(() => `${location} ${document.readyState}`).catch(() => {});
    while ((await state()) !== `${url} complete` && this.child.exitCode == null);
    await this.settle();
  }

  /* Calls the function in the page, and gives its result. */
  async evaluate(action, ...values) {
    const {result, exceptionDetails} = await this.send('Runtime.evaluate', {
      expression: `(${action})(...${JSON.stringify(values)})`,
      awaitPromise: true,
      returnByValue: true,
    });
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  settle() {
    return this.evaluate(
      () => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
  }

  /* The text of each visible element that matches. */
  texts(selector) {
    return this.evaluate(
      wanted =>
        [...document.querySelectorAll(wanted)]
          .filter(found => found.checkVisibility())
          .map(found => found.textContent),
      selector,
    );
  }

  /* A key is a character, or a name such as 'Home' or 'Shift+ArrowLeft'. */
  async press(...keys) {
    for (const name of keys) {
      const key = name.replace(/^Shift\+/, '');
      const event = {
        key,
        windowsVirtualKeyCode: KEY_CODES[key],
        modifiers: key === name ? 0 : SHIFT,
      };
      await this.send('Input.dispatchKeyEvent', {
        type: 'keyDown',
        text: key === 'Enter' ? '\r' : key in KEY_CODES ? '' : key,
        ...event,
      });
      await this.send('Input.dispatchKeyEvent', {type: 'keyUp', ...event});
    }
    await this.settle();
  }

  /* Scrolls the element into sight, and gives the window's coordinates of places on it. Each place
   * is [across, down], as parts of its width and height. */
  async locate(selector, ...places) {
    const box = await this.evaluate(wanted => {
      const found = document.querySelector(wanted);
      if (!found?.checkVisibility()) throw new Error(`${wanted} is not on the page`);
      found.scrollIntoView({block: 'nearest'});
      return found.getBoundingClientRect().toJSON();
    }, selector);
    await this.settle();
    return places.map(([across, down]) => ({
      x: box.x + across * box.width,
      y: box.y + down * box.height,
    }));
  }

  mouse(type, point, clickCount = 1) {
    return this.send('Input.dispatchMouseEvent', {type, button: 'left', clickCount, ...point});
  }

  /* Each touch is stamped a second after the last, so that two taps are never a double tap. */
  async finger(start, end) {
    const timestamp = (this.lastTouch = Math.max(Date.now() / 1000, (this.lastTouch ?? 0) + 1));
    const send = (type, ...touchPoints) =>
      this.send('Input.dispatchTouchEvent', {type, touchPoints, timestamp});
    await send('touchStart', start);
    if (start.x !== end.x || start.y !== end.y) await send('touchMove', end);
    await send('touchEnd');
  }

  async drag(selector, from, to) {
    const [start, end] = await this.locate(selector, from, to);
    if (this.touch) await this.finger(start, end);
    else {
      await this.mouse('mousePressed', start);
      await this.mouse('mouseMoved', end);
      await this.mouse('mouseReleased', end);
    }
    await this.settle();
  }

  /* A tap's mouse events come together, some time after the finger has left. It waits for the
   * first, because there is no click on an element that mousedown replaced. */
  async click(selector, place = [0.5, 0.5]) {
    if (!this.touch) return this.drag(selector, place, place);
    await this.evaluate(() => {
      globalThis.clicked = new Promise(done =>
        addEventListener('mousedown', () => done(), {once: true, capture: true}),
      );
    });
    await this.drag(selector, place, place);
    await this.evaluate(() => globalThis.clicked);
    await this.settle();
  }

  async doubleClick(selector, place = [0.5, 0.5]) {
    const [point] = await this.locate(selector, place);
    for (const count of [1, 2])
      for (const type of ['mousePressed', 'mouseReleased']) await this.mouse(type, point, count);
    await this.settle();
  }

  async hover(selector, place = [0.5, 0.5]) {
    const [point] = await this.locate(selector, place);
    await this.send('Input.dispatchMouseEvent', {type: 'mouseMoved', ...point});
    await this.settle();
  }

  /* Of the window, or of its first `height` pixels. */
  async screenshot(file, height) {
    const width = await this.evaluate(() => innerWidth);
    const part = height && {
      captureBeyondViewport: true,
      clip: {x: 0, y: 0, width, height, scale: 1},
    };
    fs.writeFileSync(file, (await this.send('Page.captureScreenshot', part)).data, 'base64');
  }

  async closeTab() {
    this.sessionId = undefined;
    await this.send('Target.closeTarget', {targetId: this.targetId});
  }

  async close() {
    this.sessionId = undefined;
    this.send('Browser.close').catch(() => {});
    await this.exited;
  }
}

module.exports = {Chromium};
