// Answers calls of a WebAssembly module, in the protocol that main.c describes.
const fs = require("fs"), vm = require("vm");
const { memory, sb_run: run, __heap_base: heapBase } =
    new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(process.argv[1]))).exports;
const word = Buffer.alloc(8), timed = new vm.Script("call()");

function fill(bytes) {
    for (let done = 0; done < bytes.length;) {
        const count = fs.readSync(0, bytes, done, bytes.length - done);
        if (count == 0) process.exit(0);
        done += count;
    }
    return bytes;
}
const receive = () => fill(word).readBigUInt64LE();
const number = () => Number(receive());
const view = ({ start, size }) => new Uint8Array(memory.buffer, start, size);

function send(bytes) {
    for (let done = 0; done < bytes.length;) done += fs.writeSync(1, bytes, done);
}

let end;
function allocate(size) {
    const start = Math.ceil(end / 128) * 128;
    end = start + size;
    if (end > memory.buffer.byteLength) memory.grow(Math.ceil((end - memory.buffer.byteLength) / 65536));
    return { start, size };
}

send(Buffer.from([1, 0, 0, 0, 0, 0, 0, 0]));
for (;;) {
    end = heapBase.value;
    const [index, , seconds] = [number(), number(), number(), number()];
    const objects = Array.from({ length: number() }, () => {
        const object = allocate(number());
        fill(view(object));
        return object;
    });
    const addresses = Array.from({ length: number() }, () => {
        const [object, offset] = [number(), receive(), receive()];
        return objects[object].start + Number(BigInt.asIntN(32, offset));
    });
    const table = allocate(4 * addresses.length);
    addresses.forEach((address, i) => new DataView(memory.buffer).setUint32(table.start + 4 * i, address, true));
    globalThis.call = () => run(index, table.start);
    try {
        timed.runInThisContext({ timeout: Math.min(1000 * seconds, 2 ** 31) });
    } catch (error) {
        if (error.code == "ERR_SCRIPT_EXECUTION_TIMEOUT") process.kill(process.pid, "SIGALRM");
        fs.writeSync(2, `${error}\n`);
        process.exit(1);
    }
    [Buffer.alloc(8), ...objects.map(view)].forEach(send);
}
