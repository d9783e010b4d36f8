"""What publishers and the consumer saw, in the format of tests/audit/log.hpp."""
import json
import threading


class Journal:
    def __init__(self, path):
        self.path = path
        self.lock = threading.Lock()
        self.rows = []

    def add(self, row):
        with self.lock, open(self.path, "a") as file:
            self.rows.append(row)
            print(json.dumps(row), file=file)

    def of_type(self, name):
        with self.lock:
            return [row for row in self.rows if row["type"] == name]
