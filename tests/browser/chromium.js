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
    if (method === 'Network.requestWillBeSent' && params.request.url !== this.url)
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

  async open(file, {width = 1440, height = 860, scheme = 'light'} = {}) {
    if (!this.sessionId) {
      const {targetId} = await this.send('Target.createTarget', {url: 'about:blank'});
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
      mobile: false,
    });
    await this.send('Emulation.setEmulatedMedia', {
      features: [{name: 'prefers-color-scheme', value: scheme}],
    });
    this.url = pathToFileURL(file).href;
    /* The blank page's own load may be reported at any time, so only this one's will do. */
    const {loaderId} = await this.send('Page.navigate', {url: this.url});
    while (!this.loads.has(loaderId))
      await new Promise(resolve => {
        this.onLoad = resolve;
      });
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

  async press(...keys) {
    for (const key of keys) {
      const event = {key, windowsVirtualKeyCode: KEY_CODES[key]};
      await this.send('Input.dispatchKeyEvent', {
        type: 'keyDown',
        text: key === 'Enter' ? '\r' : key in KEY_CODES ? '' : key,
        ...event,
      });
      await this.send('Input.dispatchKeyEvent', {type: 'keyUp', ...event});
    }
    await this.settle();
  }

  /* Presses the button at one place and lets go at another, each [across, down] as parts of the element. */
  async drag(selector, from, to) {
    const box = await this.evaluate(
      wanted => document.querySelector(wanted).getBoundingClientRect().toJSON(),
      selector,
    );
    for (const [type, [across, down]] of [
      ['mousePressed', from],
      ['mouseMoved', to],
      ['mouseReleased', to],
    ]) {
      const place = {x: box.x + across * box.width, y: box.y + down * box.height};
      await this.send('Input.dispatchMouseEvent', {type, button: 'left', clickCount: 1, ...place});
    }
    await this.settle();
  }

  click(selector, place = [0.5, 0.5]) {
    return this.drag(selector, place, place);
  }

  async screenshot(file) {
    fs.writeFileSync(file, (await this.send('Page.captureScreenshot')).data, 'base64');
  }

  async close() {
    this.sessionId = undefined;
    this.send('Browser.close').catch(() => {});
    await this.exited;
  }
}

module.exports = {Chromium};
