"""Writes files under out/ from forked children, threads and a shell, through shared and inherited descriptors."""

import os
import shutil
import subprocess
import threading


def write_own(name, pieces):
    with open(name, "wb", buffering=0) as file:
        for size in range(1, pieces):
            file.write(b"x" * size)


def child(number, shared):
    for _ in range(50):
        os.write(shared, b"y" * (10 + number))
    os.mkdir(f"child{number}")
    os.chdir(f"child{number}")
    write_own("own", 100 + number)
    os.execv("/bin/sh", ["sh", "-c", "cat own own >twice; echo end >>twice"])


os.chdir("out")
log = os.open("shared", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
for number in range(3):
    if os.fork() == 0:
        child(number, log)
for _ in range(3):
    os.wait()
threads = [threading.Thread(target=write_own, args=(f"thread{n}", 200)) for n in range(3)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
shutil.copyfile("shared", "copy")
subprocess.run(["cp", "copy", 'a "b"\t<c>,\\é) = 1'], check=True)
os.writev(os.open("pieces", os.O_WRONLY | os.O_CREAT), [b"z" * n for n in range(1, 50)])
