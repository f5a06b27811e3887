<?php
// Runs each argument after the port as a call, such as "incr orders", and prints what PHP made of it.
$redis = new Redis();
$redis->connect('127.0.0.1', (int) $argv[1]);
foreach (array_slice($argv, 2) as $call) {
    $words = explode(' ', $call);
    try {
        echo var_export($redis->{$words[0]}(...array_slice($words, 1)), true), "\n";
    } catch (RedisException $exception) {
        echo 'throws ', strtok($exception->getMessage(), ' '), "\n";
    }
}
