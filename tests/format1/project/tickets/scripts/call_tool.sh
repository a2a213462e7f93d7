#!/bin/sh
echo "$1" >> "$3/taken"
grep -c take_ticket "$3/taken"
