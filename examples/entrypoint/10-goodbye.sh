#!/bin/sh
echo "goodbye, because of $CLEANUP_REASON"
