'use strict';
// Drives headless Chromium over its DevTools pipe, with a real mouse's and keyboard's events.
const {spawn} = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const {pathToFileURL} = require('node:url');

const KEY_CODES = {Enter: 13, Escape: 27, Tab: 9, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40};

class Browser {
    /** Errors in the page, and whatever it asked the network for. @type {string[]} */
    problems = [];
    #replies = new Map();
    #lastId = 0;
    #session;
    #onLoad;

    static async start() {
        const browser = new Browser();
        const {targetId} = await browser.send('Target.createTarget', {url: 'about:blank'});
        browser.#session = (await browser.send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
        for (const domain of ['Page', 'Runtime', 'Log', 'Network']) await browser.send(`${domain}.enable`);
        await browser.send('Emulation.setFocusEmulationEnabled', {enabled: true});
        await browser.resize(1366, 768);
        return browser;
    }

    constructor() {
        // The sandbox refuses to run as root, which the tests are. No name resolves, so the browser stays offline.
        this.process = spawn('chromium', ['--headless', '--no-sandbox', '--disable-gpu', '--remote-debugging-pipe',
            '--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND',
            `--user-data-dir=${fs.mkdtempSync(path.resolve('chromium-'))}`],
        {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});
        let unread = '';
        this.process.stdio[4].setEncoding('utf8').on('data', chunk => {
            const messages = (unread + chunk).split('\0');
            unread = messages.pop();
            for (const message of messages) this.#receive(JSON.parse(message));
        });
    }

    #receive({id, method, params, result, error}) {
        if (id) this.#replies.get(id)(result, error);
        if (method === 'Page.loadEventFired') this.#onLoad?.();
        if (method === 'Runtime.exceptionThrown') this.problems.push(params.exceptionDetails.exception.description);
        if (method === 'Log.entryAdded' && params.entry.level === 'error') this.problems.push(params.entry.text);
        if (method === 'Network.requestWillBeSent' && params.type !== 'Document') this.problems.push(params.request.url);
    }

    send(method, params = {}) {
        const id = ++this.#lastId;
        this.process.stdio[3].write(JSON.stringify({id, method, params, sessionId: this.#session}) + '\0');
        return new Promise((resolve, reject) => this.#replies.set(id, (result, error) =>
            error ? reject(new Error(`${method}: ${error.message}`)) : resolve(result)));
    }

    resize(width, height) {
        return this.send('Emulation.setDeviceMetricsOverride', {width, height, deviceScaleFactor: 1, mobile: false});
    }

    /** Returns the milliseconds until it was first drawn whole. */
    async open(file) {
        const loaded = new Promise(resolve => this.#onLoad = resolve);
        await this.send('Page.navigate', {url: pathToFileURL(file).href});
        await loaded;
        return this.run(() => new Promise(resolve =>
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))));
    }

    /** Runs a function in the page. */
    async run(action, ...values) {
        const {result, exceptionDetails} = await this.send('Runtime.evaluate',
            {expression: `(${action})(...${JSON.stringify(values)})`, returnByValue: true, awaitPromise: true});
        if (exceptionDetails) throw new Error(`${values}: ${exceptionDetails.exception.description}`);
        return result.value;
    }

    /** The text of all that match and can be seen. */
    texts(selector) {
        return this.run(selector => [...document.querySelectorAll(selector)]
            .filter(node => node.checkVisibility()).map(node => node.innerText ?? node.textContent), selector);
    }

    /** Clicks the middle of the first match that has the text. */
    async click(selector, text = '') {
        const point = await this.run((selector, text) => {
            const node = [...document.querySelectorAll(selector)].find(node => node.textContent.startsWith(text));
            node.scrollIntoView({block: 'center'});
            const box = node.getBoundingClientRect();
            return {x: box.x + box.width / 2, y: box.y + box.height / 2};
        }, selector, text);
        await this.send('Input.dispatchMouseEvent', {type: 'mouseMoved', ...point});
        for (const type of ['mousePressed', 'mouseReleased'])
            await this.send('Input.dispatchMouseEvent', {type, ...point, button: 'left', clickCount: 1});
    }

    async press(...keys) {
        for (const key of keys) {
            const text = key === 'Enter' ? '\r' : key.length === 1 ? key : undefined;
            for (const type of ['keyDown', 'keyUp'])
                await this.send('Input.dispatchKeyEvent', {type, key, text, windowsVirtualKeyCode: KEY_CODES[key]});
        }
    }

    async screenshot(file) {
        fs.writeFileSync(file, (await this.send('Page.captureScreenshot')).data, 'base64');
    }

    async close() {
        const ended = new Promise(resolve => this.process.on('exit', resolve));
        this.#session = undefined;
        this.send('Browser.close');
        await ended;
    }
}

module.exports = {Browser};
