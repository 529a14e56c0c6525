/* Runs the steps of all the tests of one file in one Chromium, which takes longer to start than
 * most of them take to run.
 *
 *   node drive.js serve FOLDER        listens on a Unix socket in FOLDER, and prints its pid
 *   node drive.js run FOLDER < STEPS  has that server run the steps in the working folder */
'use strict';
const fs = require('node:fs');
const net = require('node:net');
const {Chromium} = require('./chromium');
const {runSteps} = require('./steps');

/* A relative name, since a socket's path may have only 107 bytes. */
const SOCKET = 'browser.socket';
const EXIT_NO_SANDBOX = 77,
  STEPS_TIMEOUT_MS = 240_000,
  IDLE_TIMEOUT_MS = 600_000;

function serve(folder) {
  let browser = null,
    queue = Promise.resolve();
  const stop = async () => {
    await browser?.close();
    process.exit();
  };
  const idle = setTimeout(stop, IDLE_TIMEOUT_MS); /* in case bats is killed */
  process.on('SIGTERM', stop);

  /* Steps that failed may still be running, so the next test gets another browser. */
  const answer = async ({cwd, script, env}) => {
    idle.refresh();
    process.chdir(cwd);
    browser ??= new Chromium(folder);
    const timeout = new Promise((_, reject) =>
      setTimeout(() => reject(new Error('the steps timed out')), STEPS_TIMEOUT_MS),
    );
    try {
      await Promise.race([runSteps(browser, script, env), timeout]);
      return {status: 0};
    } catch (error) {
      await browser.close();
      browser = null;
      const status = /Chromium exited.*sandbox/is.test(error.message) ? EXIT_NO_SANDBOX : 1;
      return {status, complaint: error.stack};
    }
  };
  const server = net.createServer({allowHalfOpen: true}, async client => {
    const request = await receive(client);
    queue = queue.then(async () => client.end(JSON.stringify(await answer(request))));
  });
  server.listen(SOCKET, () => console.log(process.pid));
}

async function run(cwd) {
  const server = net.connect(SOCKET);
  server.end(JSON.stringify({cwd, script: fs.readFileSync(0, 'utf8'), env: process.env}));
  const {status, complaint} = await receive(server);
  if (complaint) console.error(complaint);
  process.exitCode = status;
}

/* The JSON value that the other end writes before it shuts down its half of the socket. */
function receive(socket) {
  let text = '';
  socket.setEncoding('utf8').on('data', part => (text += part));
  return new Promise(done => socket.on('end', done)).then(() => JSON.parse(text));
}

const [mode, folder] = process.argv.slice(2),
  cwd = process.cwd();
process.chdir(folder);
if (mode === 'serve') serve(folder);
else run(cwd);
