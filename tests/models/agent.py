"""A user's agent, run inside the sandbox. It posts the requests in its argument, and prints what each got."""

import json
import os
import sys
import urllib.error
import urllib.request

for path, body in json.loads(sys.argv[1]):
    request = urllib.request.Request(os.environ["ANTHROPIC_BASE_URL"] + path, json.dumps(body).encode())
    try:
        reply = urllib.request.urlopen(request)
    except urllib.error.HTTPError as error:
        reply = error
    print(json.dumps([reply.status, reply.read().decode()]))
sys.exit(reply.status != 200)
