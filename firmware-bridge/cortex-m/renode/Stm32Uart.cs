// Renode's USART on a terminal.

using System;
using Antmicro.Renode.Core;
using Antmicro.Renode.Peripherals.UART;

namespace Antmicro.Renode.Peripherals.Qcrypt
{
    public class Stm32Uart : STM32_UART
    {
        public Stm32Uart(IMachine machine) : base(machine, BusHertz)
        {
        }

        public void Connect(int descriptor)
        {
            var terminal = new Terminal(machine, descriptor);
            terminal.Tick += () => Array.ForEach(terminal.Read(BytesPerTick), WriteChar);
            CharReceived += value => terminal.Write(value);
        }

        private const uint BusHertz = 84_000_000;
        private const int BytesPerTick = 1024;
    }
}
