// The host's end of the line. Renode's own terminal takes a millisecond for each byte on a busy
// machine, and its way of keeping to real time spins.

using System;
using System.Diagnostics;
using System.Runtime.InteropServices;
using System.Threading;
using Antmicro.Renode.Core;

namespace Antmicro.Renode.Peripherals.Qcrypt
{
    public class Terminal
    {
        // The descriptor is the master of a pty, and does not block.
        public Terminal(IMachine machine, int descriptor)
        {
            this.descriptor = descriptor;
            var sinceTick = Stopwatch.StartNew();
            // The chip's time never runs faster than the host's, not even to catch up.
            machine.LocalTimeSource.AdvanceImmediately = true;
            machine.ObtainManagedThread(() =>
            {
                Thread.Sleep((int)Math.Max(0, TickMilliseconds - sinceTick.ElapsedMilliseconds));
                sinceTick.Restart();
                Tick?.Invoke();
            }, 1000 / TickMilliseconds).Start();
        }

        public event Action Tick;

        public byte[] Read(int most)
        {
            var bytes = new byte[most];
            return bytes[..(int)Math.Max(0, read(descriptor, bytes, most))];
        }

        // What nobody reads is lost, as on a line.
        public void Write(params byte[] bytes) => write(descriptor, bytes, bytes.Length);

        [DllImport("libc")]
        private static extern nint read(int descriptor, byte[] bytes, nint length);

        [DllImport("libc")]
        private static extern nint write(int descriptor, byte[] bytes, nint length);

        private readonly int descriptor;

        private const uint TickMilliseconds = 2;
    }
}
