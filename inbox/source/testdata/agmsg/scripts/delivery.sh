#!/usr/bin/env bash
# delivery.sh status TYPE PROJECT
cd "$(dirname "$0")/../db" || exit
cat "status-$(cat mode 2>/dev/null || echo off).txt"
