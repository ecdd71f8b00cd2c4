gpujittrace-events(7)

# NAME

gpujittrace-events - the events in a gpujittrace trace

# DESCRIPTION

A trace is in the Common Trace Format, and *babeltrace2*(1) prints it. Every
event's name starts with *gpujittrace:*. Names and fields are the same from
LTTng and from the embedded recorder. LTTng events also start with *pid* and
*tid*, which the embedded recorder keeps in each packet's context.

A call is two events: NAME\_entry with its arguments, and NAME\_exit with its
result and what came back. After a failure, the exit's other fields are 0.
Variants such as \_v2 and \_ptsz are recorded under the base name. A stream of 0
or 1 is the legacy default stream, and 2 is the per-thread one.

The other events are facts: about the process, the GPUs, and each image that is
built. The manual's page _events.md_ says what their fields mean.

# CALLS

Each has the fields of its entry in brackets, and those of its exit below.

; EVENTS

# SEE ALSO

*gpujittrace*(1), *libgpujittrace*(7), *babeltrace2*(1), *lttng*(1)
