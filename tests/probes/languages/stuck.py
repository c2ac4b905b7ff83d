"""Threads and tasks that will never go on."""

import asyncio
import queue
import threading

accounts = threading.RLock()
plain = threading.Lock()
both_hold = threading.Barrier(2)


class Ledger:
    def __init__(self):
        self.lock = threading.RLock()

    def post(self):
        with accounts:
            both_hold.wait()
            with self.lock:  # post
                pass

    def audit(self):
        with self.lock:
            both_hold.wait()
            with accounts:  # audit
                pass


async def fetch(event):
    await event.wait()


async def main():
    event = asyncio.Event()
    done = asyncio.create_task(asyncio.sleep(0), name="finished")
    await done
    fetchers = [asyncio.create_task(fetch(event), name=f"fetcher-{i}") for i in range(3)]
    await asyncio.sleep(0)
    print("ready", flush=True)
    await fetchers[0]


ledger = Ledger()
plain.acquire()
threading.Thread(target=ledger.post, name="poster").start()
threading.Thread(target=ledger.audit, name="auditor").start()
for _ in range(3):
    threading.Thread(target=lambda: plain.acquire(), name="waiter").start()
    threading.Thread(target=queue.Queue().get, name="consumer").start()
asyncio.run(main())
